{{ config(materialized='incremental') }}
select id, upper(page) as page, seen_at
from {{ ref('visits') }}
{%- if is_incremental() %}
where seen_at > (select max(seen_at) from {{ this }})
{%- endif %}
