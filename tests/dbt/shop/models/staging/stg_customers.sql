-- One row for each customer.
select id as customer_id, name, zip, plan, coalesce(vip, false) as vip, updated_at
from {{ ref('raw_customers') }}
