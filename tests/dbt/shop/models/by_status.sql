select
    day,
    {%- for status in ['paid', 'open'] %}
    sum(case when status = '{{ status }}' then cents end) as {{ status }}_cents{{ ',' if not loop.last }}
    {%- endfor %}
from {{ ref('stg_orders') }}
group by day
