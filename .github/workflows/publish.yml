# Publishes the npm packages for a version tag. release.yml, which cargo-dist generates, releases the command line.
name: Publish

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: write # the prebuilt branch
  id-token: write # provenance

concurrency: publish

jobs:
  publish:
    runs-on: ubuntu-latest
    environment: npm
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - uses: mamba-org/setup-micromamba@v2
      - name: The tag names this version
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version packages/pi-common/package.json)"
      - run: cargo xtask test
      - name: Sign in to npm
        run: |
          registry="$(npm config get registry)"
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - run: cargo xtask release --publish --provenance --prebuilt
      - run: git push origin prebuilt
      - uses: actions/upload-artifact@v4
        with:
          name: release
          path: |
            target/packages/*.tgz
            target/packages/release.json
      - name: Verify, once the registry has caught up
        run: for _ in 1 2 3 4 5; do sleep 30; cargo xtask verify-published && exit; done; exit 1
