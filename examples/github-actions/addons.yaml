# Copy this to .github/workflows/. It needs a runner that has kubetend and reaches the clusters, and the secret KUBECONFIG.
# Give the environment "clusters" required reviewers: the apply job then waits until one has read the plan.
name: Add-ons

on:
  pull_request:
    paths: [base.yaml, "clusters/**"]
  push:
    branches: [main]
    paths: [base.yaml, "clusters/**"]

permissions:
  contents: read

concurrency: addons-${{ github.ref }}

env:
  CONTEXTS: staging,prod

jobs:
  plan:
    runs-on: self-hosted
    permissions:
      contents: read
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - run: kubetend validate -f base.yaml -f 'clusters/{context}.yaml'
      - name: Plan
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: |
          install -m 600 <(printenv CONFIG) "$RUNNER_TEMP/kubeconfig"
          kubetend plan --kubeconfig "$RUNNER_TEMP/kubeconfig" --contexts "$CONTEXTS" \
            -f base.yaml -f 'clusters/{context}.yaml' --out addons.plan -o markdown > plan.md
      - name: Show the plan, also where it is refused
        if: ${{ !cancelled() && hashFiles('plan.md') != '' }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.number }}
        run: |
          cat plan.md >> "$GITHUB_STEP_SUMMARY"
          [ -z "$PULL_REQUEST" ] || gh pr comment "$PULL_REQUEST" --body-file plan.md
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: addons.plan

  apply:
    if: github.event_name == 'push'
    needs: plan
    runs-on: self-hosted
    environment: clusters
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: plan
      - name: Apply
        env:
          CONFIG: ${{ secrets.KUBECONFIG }}
        run: |
          install -m 600 <(printenv CONFIG) "$RUNNER_TEMP/kubeconfig"
          kubetend apply --kubeconfig "$RUNNER_TEMP/kubeconfig" --plan addons.plan --yes
