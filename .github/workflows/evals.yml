name: Evals

on:
  pull_request:
    types: [opened, synchronize, reopened, labeled]

permissions:
  contents: read

# A run is never cancelled, so that what it has bought is saved.
concurrency: evals-${{ github.ref }}

env:
  OWN: ${{ github.event.pull_request.head.repo.full_name == github.repository }}

jobs:
  evals:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2]
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Workspaces are copies at the recorded commits.
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/cache/restore@v4
        with:
          path: fixtures/answers
          key: answers-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: answers-${{ matrix.shard }}-
      - run: npx vitest run evals/ --shard=${{ matrix.shard }}/${{ strategy.job-total }} --reporter=blob --passWithNoTests
        env:
          VITEST_EVALS_REPLAY_MODE: ${{ env.OWN == 'true' && 'auto' || 'strict' }}
          AGENTPRISM_EVALS_ACCEPT: ${{ contains(github.event.pull_request.labels.*.name, 'accept-script') }}
          ANTHROPIC_API_KEY: ${{ env.OWN == 'true' && secrets.ANTHROPIC_API_KEY || '' }}
          OPENAI_API_KEY: ${{ env.OWN == 'true' && secrets.OPENAI_API_KEY || '' }}
      - if: always() && env.OWN == 'true'
        uses: actions/cache/save@v4
        with:
          path: fixtures/answers
          key: answers-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: contains(github.event.pull_request.labels.*.name, 'accept-script')
        run: git diff --binary -- . ':!fixtures/answers' > accepted-${{ matrix.shard }}.patch
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: |
            .vitest-reports
            .vitest/blob
            fixtures/answers
            accepted-*.patch
          include-hidden-files: true
          overwrite: true

  report:
    needs: evals
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - uses: actions/download-artifact@v5
        with:
          pattern: shard-*
          merge-multiple: true
      - run: npx vitest run --merge-reports
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report
          path: .agentprism-evals
          include-hidden-files: true
          overwrite: true

  # The one job that may write runs none of the pull request's code.
  comment:
    needs: report
    if: ${{ !cancelled() && github.event.pull_request.head.repo.full_name == github.repository }}
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: report
      - env:
          GH_TOKEN: ${{ github.token }}
          ISSUES: repos/${{ github.repository }}/issues
          NUMBER: ${{ github.event.pull_request.number }}
        run: |
          ours='.[] | select(.user.type == "Bot" and (.body | startswith("<!-- agentprism-evals -->"))) | .id'
          id=$(gh api --paginate "$ISSUES/$NUMBER/comments" --jq "$ours" | tail -n 1)
          if [ -n "$id" ]; then
            gh api --silent --method PATCH "$ISSUES/comments/$id" --field body=@report.md
          else
            gh api --silent "$ISSUES/$NUMBER/comments" --field body=@report.md
          fi
