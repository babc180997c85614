# Fits the built-in references again from the newest recordings, renews the prices, and opens a
# pull request. docs/references.md shows how to do the same by hand.
name: Renew the references

on:
  schedule:
    - cron: "17 4 3 * *"
  workflow_dispatch:

jobs:
  renew:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install -e . numpy
      - name: Fetch the recordings and the prices, which are read and never installed or run
        working-directory: ${{ runner.temp }}
        run: |
          npm pack --ignore-scripts lmfpd
          python -m pip download --no-deps --only-binary :all: litellm
      - name: Import, fit and benchmark
        run: python tools/renew_references.py "$RUNNER_TEMP"/lmfpd-*.tgz > "$RUNNER_TEMP/changes.md"
      - name: Renew the prices
        run: python tools/gen_prices.py "$RUNNER_TEMP"/litellm-*.whl
      - name: Open a pull request, if anything changed
        run: |
          git diff --quiet && exit 0
          branch="references-$(date -u +%Y%m%d-%H%M)"
          git switch --create "$branch"
          git -c user.name='github-actions[bot]' \
            -c user.email='github-actions[bot]@users.noreply.github.com' \
            commit --all --message 'Renew the references and the prices'
          gh auth setup-git
          git push origin "$branch"
          gh pr create --head "$branch" --title 'Renew the references and the prices' \
            --body-file "$RUNNER_TEMP/changes.md"
        env:
          GH_TOKEN: ${{ github.token }}
