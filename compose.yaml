# Two replicas on one PostgreSQL, published on loopback for a proxy that ends TLS. See docs/deploying.md.
name: gatepost

x-replica: &replica
  build: .
  restart: unless-stopped
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    postgres:
      condition: service_healthy
  environment:
    GATEPOST_DATABASE_URL: postgresql://gatepost@postgres/gatepost
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, from openssl rand -hex 32}
    GATEPOST_SERVER_SECRET: ${GATEPOST_SERVER_SECRET:?set it in .env, from openssl rand -hex 32}
    GATEPOST_PUBLIC_URL: ${GATEPOST_PUBLIC_URL:-}
    GATEPOST_TRUSTED_PROXIES: ${GATEPOST_TRUSTED_PROXIES:-}
    GATEPOST_OIDC_ISSUER: ${GATEPOST_OIDC_ISSUER:-}
    GATEPOST_OIDC_CLIENT_ID: ${GATEPOST_OIDC_CLIENT_ID:-}
    GATEPOST_OIDC_CLIENT_SECRET: ${GATEPOST_OIDC_CLIENT_SECRET:-}
    GATEPOST_OIDC_ROLES: ${GATEPOST_OIDC_ROLES:-}
    GATEPOST_OIDC_ROLE_CLAIM: ${GATEPOST_OIDC_ROLE_CLAIM:-groups}
    GATEPOST_OIDC_SCOPES: ${GATEPOST_OIDC_SCOPES:-openid email profile}

services:
  gate-1:
    <<: *replica
    ports: ["127.0.0.1:8470:8470"]
  gate-2:
    <<: *replica
    ports: ["127.0.0.1:8471:8470"]
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: gatepost
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, from openssl rand -hex 32}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=gatepost]
      interval: 5s

volumes:
  postgres:
