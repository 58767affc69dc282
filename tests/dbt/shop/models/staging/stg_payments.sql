select payments_feed.id, payments_feed.order_id, paid, '{{ source("bank", "payments") }}' as origin
from {{ source('bank', 'payments') }}
