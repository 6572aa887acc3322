name: Set up
description: What .ci/run expects of a machine

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version: "1.26"
        cache: false
    - uses: actions/setup-node@v5
      with:
        node-version: "20"
    - uses: mamba-org/setup-micromamba@v2
    - name: Allow unprivileged user namespaces, which Ubuntu restricts
      shell: bash
      run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
