services:
  gamserve:
    build: .
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      # Without one, the first start makes a key and prints it: docker compose logs | grep key
      GAMSERVE_API_KEY: ${GAMSERVE_API_KEY:-}
    volumes:
      - data:/data
    init: true
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    # Time for waiting calls and running jobs to finish.
    stop_grace_period: 1m
    restart: unless-stopped

volumes:
  data:
