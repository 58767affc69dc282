groups:
  - name: sales
    owner:
      name: sales-team

models:
  - name: customers
    description: "Customers, with their orders: all of them, and the large ones."
    config:
      meta:
        owner: ann
    columns:
      - name: customer_id
        description: The shop's own number.
        data_tests: [unique, not_null]
      - name: large_orders
        data_tests:
          - not_null:
              config:
                severity: warn
  - name: orders
    config:
      group: sales
    columns:
      - name: customer_id
        data_tests:
          - relationships:
              arguments:
                to: ref('customers')
                field: customer_id
      - name: status
        data_tests:
          - accepted_values:
              arguments:
                values: [paid, open, "it''s lost"]
      - name: cents
        data_tests:
          - positive
      - name: paid
        data_tests:
          - positive:
              config:
                error_if: ">3"
      - name: day
        data_tests:
          - unique:
              config:
                where: "status <> 'paid'"

unit_tests:
  - name: amounts_become_cents
    model: stg_orders
    given:
      - input: ref('raw_orders')
        rows:
          - {id: 1, amount: 1.5, day: 2026-01-05}
          - {id: 2}
    expect:
      rows:
        - {order_id: 1, cents: 150, day: 2026-01-05}
        - {order_id: 2, cents: null, day: null}
  - name: payments_add_up
    model: orders
    given:
      - input: ref('stg_orders')
        format: csv
        rows: |
          order_id,status
          1,paid
          2,
      - input: ref('stg_payments')
        format: sql
        rows: select 1 as order_id, 2.5 as paid union all select 1, 4
    expect:
      format: csv
      fixture: paid
  - name: states_start_whole
    model: order_states
    overrides:
      macros:
        is_incremental: false
    given:
      - input: ref('stg_orders')
        rows:
          - {order_id: 1, customer_id: 1, day: 2026-02-01}
      - input: ref('stg_customers')
        rows:
          - {customer_id: 1, zip: "01067"}
    expect:
      rows:
        - {order_id: 1, zip: "01067"}
  - name: large_follows_its_variable
    model: stg_customers
    overrides:
      vars:
        large: 1
    given:
      - input: ref('raw_customers')
        rows: []
    expect:
      rows: []

exposures:
  - name: weekly_report
    type: dashboard
    owner:
      name: sales-team
    depends_on: [ref('customers')]
