# A directory that outlives a job on your execute points; `condor-locality doctor --probe` finds one.
scratch: /scratch
temporary: [genome.seq]
sizes: {genome.seq: 30MB}
