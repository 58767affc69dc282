select customer_id, plan, dbt_valid_from, dbt_scd_id from {{ ref('plan_history') }} where dbt_valid_to is null
