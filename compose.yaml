# Two replicas behind nginx, at http://localhost:8080/. See docs/teaching.md.
x-lab: &lab
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  mem_limit: 2g
  environment:
    KNOTLAB_PASSWORD: ${KNOTLAB_PASSWORD:-}
    KNOTLAB_UPLOADS: ${KNOTLAB_UPLOADS:-on}
    KNOTLAB_PREFIX: ${KNOTLAB_PREFIX:-/}
    KNOTLAB_PROXIES: ${KNOTLAB_PROXIES:-1}  # 2 with HTTPS in front of nginx
    KNOTLAB_EMBED: ${KNOTLAB_EMBED:-}
  volumes:
    - uploads:/data
    - ${KNOTLAB_CONTENT:-./content}:/content:ro

services:
  lab1: *lab
  lab2: *lab
  proxy:
    image: nginx:stable-alpine
    restart: unless-stopped
    depends_on: [lab1, lab2]
    ports: ["8080:8080"]
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro

volumes:
  uploads:
