select sum(cents) as cents from {{ ref('paid_orders') }}
