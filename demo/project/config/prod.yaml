debug: false
timeout: 30
