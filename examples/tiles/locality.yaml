# Forks and joins are fused only when known sizes and times say that it pays.
temporary: ["*.raw"]
sizes: {"*.raw": 16MB}
runtimes: {"*": 1s}
