{% macro cents(column) %}round({{ column }} * 100)::bigint{% endmacro %}

{% test positive(model, column_name) %}
select * from {{ model }} where {{ column_name }} <= 0
{% endtest %}
