name: xform

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 * * * *"
    - cron: "47 3 * * *"

permissions:
  contents: read

env:
  XFORM_VERSION: latest

defaults:
  run:
    shell: bash

jobs:
  xform:
    runs-on: ubuntu-latest
    concurrency: xform-${{ github.ref }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: actions/cache@v4
        with:
          path: |
            ~/.cache/go-build
            ~/go/pkg/mod
          key: xform-${{ runner.os }}-${{ env.XFORM_VERSION }}
      - name: Install
        run: go install "github.com/xform/xform/cmd/xform@$XFORM_VERSION"

      - name: Validate
        run: xform validate -t prod

      - name: Test and plan
        if: github.event.pull_request.head.repo.full_name == github.repository
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
        run: |
          xform test -t prod
          xform plan -t prod | sed 's/^/    /' | tee -a "$GITHUB_STEP_SUMMARY"

      - name: Run and test
        if: github.event_name != 'pull_request'
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
        run: |
          xform run -t prod --lock-timeout 10m
          xform test -t prod
      - name: Reconcile
        if: github.event.schedule == '47 3 * * *'
        env:
          DATABASE_URL: ${{ secrets.DATABASE_URL }}
        run: xform reconcile -t prod --lock-timeout 10m
