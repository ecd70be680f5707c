# The tests that take too long for a pull request. The number of the run chooses the seeds of the differential test and of the
# simulation, so each run tries new cases and a re-run repeats them. A failure names its seed.
name: Long tests

on:
  schedule:
    - cron: "17 2 * * 1"
  workflow_dispatch:

permissions:
  contents: read

concurrency: long-tests

defaults:
  run:
    shell: bash

jobs:
  seeded:
    name: ${{ matrix.name }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - name: differential
            command: ./dev test -Dquick -Dtest=DifferentialTest -Ddifferential.seed="$GITHUB_RUN_NUMBER"
          - name: simulation
            command: ./dev simulate --seed "$(((GITHUB_RUN_NUMBER - 1) * 20000))" --seeds 20000
          - name: properties
            command: ./dev test -Dquick -Dtest='*PropertyTest' -Dseeds=2000
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "25", cache: maven}
      - run: ${{ matrix.command }}
      - name: Keep the reports and the services' logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-${{ matrix.name }}
          path: |
            **/target/surefire-reports
            e2e/target/sandbox/logs
          retention-days: 14

  fuzz:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "25", cache: maven}
      # The seconds are for each target.
      - run: ./dev fuzz 180
      - name: Keep the logs and the failing inputs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: fuzz
          path: |
            .build/fuzz
            !.build/fuzz/corpus
          include-hidden-files: true
          retention-days: 14

  native:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: graalvm/setup-graalvm@v1
        with:
          distribution: graalvm-community
          java-version: "25"
          cache: maven
          github-token: ${{ secrets.GITHUB_TOKEN }}
      # The dashboard's test starts Chromium, whose sandbox needs user namespaces. Ubuntu 24.04 restricts them.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: ./dev demo --native
      - run: ./dev test --native
      - name: Keep the reports and the services' logs
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: logs-native
          path: |
            **/target/surefire-reports
            e2e/target/sandbox/logs
            .build/build.log
            .build/demo/logs
          include-hidden-files: true
          retention-days: 14

  k3s:
    name: k3s, ${{ matrix.flavor }}
    strategy:
      fail-fast: false
      matrix:
        flavor: [jvm, native]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      MERAPI_REAL_CLUSTER: k3s
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - if: matrix.flavor == 'jvm'
        uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "25", cache: maven}
      - if: matrix.flavor == 'native'
        uses: graalvm/setup-graalvm@v1
        with:
          distribution: graalvm-community
          java-version: "25"
          cache: maven
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - run: ./dev test --real ${{ matrix.flavor == 'native' && '--native' || '' }}
