name: Tick

on:
  # GitHub starts scheduled runs late, most of all on the hour, and sometimes not at all.
  schedule:
    - cron: "2-57/5 * * * *"
  workflow_dispatch:

concurrency: tick

permissions:
  contents: read
  id-token: write

jobs:
  tick:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: pulumi/actions@v6
      - run: npm ci --prefix buffers
      # Pulumi's backend and its key sign in through the Azure CLI.
      - uses: azure/login@v2
        with:
          tenant-id: ${{ vars.AZURE_TENANT_ID }}
          client-id: ${{ vars.DEPLOY_CLIENT_ID }}
          subscription-id: ${{ vars.AZURE_SUBSCRIPTION_ID }}
      - name: Tick
        run: npx capacity-buffer tick
        working-directory: buffers
        env:
          CAPACITY_BUFFER_STACK: prod
          BUFFER_SCHEDULE: "0 2-57/5 * * * *"
          CAPACITY_BUFFER_STORE: ${{ vars.CAPACITY_BUFFER_STORE }}
          CAPACITY_BUFFER_WEBHOOK: ${{ secrets.CAPACITY_BUFFER_WEBHOOK }}
          PULUMI_BACKEND_URL: ${{ vars.PULUMI_BACKEND_URL }}
          ARM_USE_OIDC: "true"
          ARM_TENANT_ID: ${{ vars.AZURE_TENANT_ID }}
          ARM_CLIENT_ID: ${{ vars.DEPLOY_CLIENT_ID }}
