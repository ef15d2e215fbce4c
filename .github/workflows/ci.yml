name: CI

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    # A new Pulumi release can break the package while nothing here changes.
    - cron: "17 5 * * 1"

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        node: [20, 24]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: ${{ matrix.node }}
          cache: npm
      # With no command, the action only puts the CLI on PATH.
      - uses: pulumi/actions@v6
        with:
          pulumi-version: latest
      # The tests get OpenTofu, its providers and Bicep from conda-forge, and under Node 20 also Node 22.
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run
