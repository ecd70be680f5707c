# The linters and every test on the JVM. long-tests.yaml runs what takes too long for a pull request.
# The tests that need a MERAPI_*_DATA folder or MERAPI_CLIENTS are skipped: that data is not in the repository.
name: Test

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "25", cache: maven}
      # The dashboard's test starts Chromium, whose sandbox needs user namespaces. Ubuntu 24.04 restricts them.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      # ./dev installs etcd, Kubernetes and Helm itself.
      - run: ./dev test -Ddifferential.decided=10
      - name: Keep the reports and the services' logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs
          path: |
            **/target/surefire-reports
            e2e/target/sandbox/logs
          retention-days: 7
