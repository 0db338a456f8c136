name: roguard
description: Run a command with the folder guarded, and report which controls held

inputs:
  command:
    description: The command, or a script for bash
    required: true
  stdin:
    description: Text for its standard input, such as a prompt
  directory:
    description: The folder to guard, and to start in
    default: .
  allow:
    description: Patterns that may be written, one a line
  deny:
    description: Patterns that may not, even if allowed, one a line
  deny-read:
    description: Patterns that may not be read, one a line
  preset:
    description: Presets, one a line
  require:
    description: Commands that must exit 0 at the end, one a line
  flags:
    description: Further flags for `roguard run`, one a line, as --name or --name=value
  fail-on:
    description: Fail on this verdict or a worse one (never, failed, review or blocked)
    default: review
  roguard:
    description: The path of an installed roguard. By default the action builds its own

outputs:
  verdict:
    description: clean, blocked, review, failed or incomplete
    value: ${{ steps.guard.outputs.verdict }}
  run-dir:
    description: The run's folder. It holds the transcripts and the files' content, so do not upload it
    value: ${{ steps.guard.outputs.run-dir }}
  reports:
    description: A folder to upload, with report.md, report.json, report.sarif and report.xml. Empty if the log did not verify
    value: ${{ steps.guard.outputs.reports }}
  seal:
    description: The head of the log's hash chain
    value: ${{ steps.guard.outputs.seal }}

runs:
  using: composite
  steps:
    - id: guard
      shell: bash
      # With exec, the script is what gets the signal when the job is cancelled.
      run: exec bash "$GITHUB_ACTION_PATH/action/run"
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_STDIN: ${{ inputs.stdin }}
        INPUT_DIRECTORY: ${{ inputs.directory }}
        INPUT_ALLOW: ${{ inputs.allow }}
        INPUT_DENY: ${{ inputs.deny }}
        INPUT_DENY_READ: ${{ inputs.deny-read }}
        INPUT_PRESET: ${{ inputs.preset }}
        INPUT_REQUIRE: ${{ inputs.require }}
        INPUT_FLAGS: ${{ inputs.flags }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_ROGUARD: ${{ inputs.roguard }}
