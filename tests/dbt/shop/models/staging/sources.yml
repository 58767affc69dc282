sources:
  - name: bank
    description: What the bank sends.
    meta:
      owner: finance
    tables:
      - name: payments
        identifier: payments_feed
        description: One row for each payment.
        columns:
          - name: id
            data_type: integer
            data_tests: [unique]
          - name: order_id
            data_type: integer
          - name: paid
            data_type: numeric(10,2)
            description: In euros.
  - name: raw
    schema: main
    tables:
      - name: orders
        identifier: raw_orders
