select * from {{ ref('orders') }} where paid * 100 > cents
