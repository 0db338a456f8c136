# An agent works each night, within rules. Its work waits on a branch, and its reports are kept for the morning.
name: Nightly agent

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: write

jobs:
  agent:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: npm ci && npm install --global @anthropic-ai/claude-code
      # For the namespace tier. Without it the action uses the shared one.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0

      - id: guard
        uses: YOUR-ORGANISATION/roguard@COMMIT # your copy of roguard's repository
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        with:
          command: claude -p --permission-mode acceptEdits --allowedTools Bash
          stdin: Fix the failing tests. Change nothing outside src/.
          allow: src
          deny-read: .env
          preset: node
          require: npm test
          flags: --timeout=1h

      # Never upload run-dir: it holds the transcript, and the files' content.
      - if: always() && steps.guard.outputs.reports
        uses: actions/upload-artifact@v4
        with:
          name: roguard-reports
          path: ${{ steps.guard.outputs.reports }}

      # Only this step has the token, and it takes only what the agent was allowed to change.
      - name: Push the work for review
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git add -- src
          git diff --cached --quiet && exit 0
          git -c user.name=agent -c user.email=agent@example.invalid commit -m "Fix the failing tests"
          gh auth setup-git
          git push origin "HEAD:refs/heads/agent/$GITHUB_RUN_ID"
