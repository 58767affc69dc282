{{ config(materialized='incremental', unique_key='order_id') }}
select order_id, status, day
from {{ ref('stg_orders') }}
{% if is_incremental() %}
where day >= (select max(day) - 7 from {{ this }})
{% endif %}
