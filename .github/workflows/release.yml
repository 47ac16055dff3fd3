# A tag such as v0.1.0 publishes the image and the chart to GHCR, and the wheel as a release.
name: release

on:
  push:
    tags: ["v*"]

permissions: {}

jobs:
  release:
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: azure/setup-helm@v4

      - name: Check that the tag, the package and the chart have one version
        run: |
          version=${GITHUB_REF_NAME#v}
          grep -Fx "version = \"$version\"" pyproject.toml
          grep -Fx "version: $version" charts/linewatch/Chart.yaml
          grep -Fx "appVersion: $version" charts/linewatch/Chart.yaml
          {
            echo "VERSION=$version"
            echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}"
            echo "CHARTS=oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
          } >> "$GITHUB_ENV"

      - name: Build the wheel, the image and the chart
        run: |
          pipx run build --wheel
          podman build --tag "$IMAGE:$VERSION" \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          sed -i "s|repository: localhost/linewatch|repository: $IMAGE|" charts/linewatch/values.yaml
          sed -i "s|localhost/linewatch|$IMAGE|" charts/linewatch/README.md
          helm lint --strict charts/linewatch --values charts/linewatch/examples/trial.yaml
          helm package charts/linewatch --destination dist

      - name: Run the demo in the image
        run: podman run --rm --read-only --network none --cap-drop all "$IMAGE:$VERSION" demo

      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          podman login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<< "$GH_TOKEN"
          podman push "$IMAGE:$VERSION"
          helm push "dist/linewatch-$VERSION.tgz" "$CHARTS"
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
