# For a scheduled pipeline. The runner must give the job FUSE, in its config.toml:
#
#   [runners.docker]
#     devices = ["/dev/fuse"]
#     cap_add = ["SYS_ADMIN"]
#     security_opt = ["apparmor=unconfined"]
agent:
  image: $CI_REGISTRY_IMAGE/agent # built from examples/docker/Dockerfile
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  script:
    - roguard doctor
    - npm ci
    - >
      roguard run --run-dir /var/tmp/roguard-run --allow src --preset node --require 'npm test' --timeout 50m --fail-on review
      -- claude -p "Fix the failing tests. Change nothing outside src/." --permission-mode acceptEdits --allowedTools Bash
    # Commit src and push it for review here, in the way that your project lets a job push.
  after_script:
    # Never keep the run's folder as an artifact: it holds the transcript, and the files' content.
    - mkdir -p roguard-reports
    - roguard report /var/tmp/roguard-run --fail-on never -o roguard-reports/report.md
    - roguard report /var/tmp/roguard-run --fail-on never -o roguard-reports/report.xml
  artifacts:
    when: always
    paths: [roguard-reports]
    reports:
      junit: roguard-reports/report.xml
