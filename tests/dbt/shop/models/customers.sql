{{ config(alias='dim_customers', tags=['mart'], post_hook='select 1') }}
with orders as (
    select * from {{ ref('large_orders') }}
),

large as (
    select orders.customer_id, count(*) as large_orders from orders group by 1
),

every as (
    select customer_id, count(*) as orders, sum(cents) as cents from {{ ref('orders') }} group by 1
)

select customer_id, name, every.orders, cents, large_orders
from {{ ref('stg_customers') }}
left join large using (customer_id)
left join every using (customer_id)
