{{ config(materialized='ephemeral') }}
with paid as (select * from {{ ref('paid_orders') }})
select * from paid where cents >= {{ var('large') }} * 100
