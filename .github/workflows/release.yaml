# A tag vX.Y.Z publishes the images and the chart. docs/tasks/build-images.md names the variables and secrets.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency: release

env:
  REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - name: Check the repository and the version
        run: |
          [[ $REPOSITORY == */* ]] || { echo "::error::Set the variable IMAGE_REPOSITORY to HOST/PATH" && exit 1; }
          for key in version appVersion; do
            value=$(yq ".$key" charts/merapi/Chart.yaml)
            [[ v$value == "$GITHUB_REF_NAME" ]] || { echo "::error::The chart's $key is $value, but the tag is $GITHUB_REF_NAME" && exit 1; }
          done
      - uses: actions/setup-java@v5
        with: {distribution: temurin, java-version: "25"}
      - run: ./dev test

  images:
    needs: check
    strategy:
      matrix:
        arch: [amd64, arm64]
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: graalvm/setup-graalvm@v1
        with:
          distribution: graalvm-community
          java-version: "25"
          github-token: ${{ secrets.GITHUB_TOKEN }}
      - name: Test the executables as pods
        run: ./dev test --real --native
      - name: Build the images
        run: |
          # The base's C library must be no older than the runner's.
          ./dev images --native --base debian:13-slim --repository "$REPOSITORY" --out images-out
          ./dev images --base eclipse-temurin:25-jre --repository "$REPOSITORY" --out images-out
      - uses: actions/upload-artifact@v4
        with:
          name: images-${{ matrix.arch }}
          path: images-out
          compression-level: 0
          if-no-files-found: error
          retention-days: 3

  # Nothing is pushed until both architectures have passed.
  publish:
    needs: images
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v5
        with: {pattern: images-*, path: images-out, merge-multiple: true}
      - name: Log in
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          docker login "${REPOSITORY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          helm registry login "${REPOSITORY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
      - name: Push the images, and a manifest of both architectures for each
        run: |
          for service in admission controller scheduler; do
            for tag in "${GITHUB_REF_NAME#v}" "${GITHUB_REF_NAME#v}-jvm"; do
              image=$REPOSITORY/merapi-$service:$tag
              for arch in amd64 arm64; do
                skopeo copy "docker-archive:images-out/merapi-$service-$tag-$arch.tar" "docker://$image-$arch"
              done
              docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
            done
          done
      - name: Push the chart, pointed at those images
        run: |
          sed -i "s|^  repository: merapi$|  repository: $REPOSITORY|" charts/merapi/values.yaml
          [[ $(yq .image.repository charts/merapi/values.yaml) == "$REPOSITORY" ]]
          helm package charts/merapi --destination chart-out
          helm push chart-out/*.tgz "oci://$REPOSITORY/charts"
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" chart-out/*.tgz --verify-tag --generate-notes
