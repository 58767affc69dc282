{{ config(materialized='incremental', unique_key='order_id') }}
select o.order_id, o.status, o.day, c.zip
from {{ ref('stg_orders') }} as o
join {{ ref('stg_customers') }} as c using (customer_id)
{% if is_incremental() %}
where o.day >= (select max(day) - 7 from {{ this }})
{% else %}
where o.day >= '2026-01-01'
{% endif %}
