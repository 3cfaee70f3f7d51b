temporary: ["*.trajectory"]
