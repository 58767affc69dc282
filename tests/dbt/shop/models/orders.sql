select o.*, coalesce(sum(p.paid), 0) as paid
from {{ ref('stg_orders') }} as o
left join {{ ref('stg_payments') }} as p using (order_id)
group by all
