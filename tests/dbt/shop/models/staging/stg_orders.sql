select id as order_id, customer_id, day, {{ cents('amount') }} as cents, amount / 3 as third, status
from {{ ref('raw_orders') }}
