# The server, for SQLite or PostgreSQL. See docs/deploying.md.
ARG PYTHON_IMAGE=python:3.12-slim

FROM ${PYTHON_IMAGE} AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
RUN python -m venv /opt/gatepost \
    && /opt/gatepost/bin/pip install --no-cache-dir --constraint constraints.txt ".[server,postgres,cedar]"

FROM ${PYTHON_IMAGE}
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin gatepost \
    && install -d -o gatepost -g gatepost -m 700 /var/lib/gatepost
COPY --from=build /opt/gatepost /opt/gatepost
ENV PATH=/opt/gatepost/bin:$PATH \
    GATEPOST_HOME=/var/lib/gatepost \
    GATEPOST_LISTEN_HOST=0.0.0.0 \
    GATEPOST_LISTEN_PORT=8470
USER 10001
VOLUME /var/lib/gatepost
EXPOSE 8470
HEALTHCHECK --interval=10s --timeout=8s --start-period=20s CMD ["python", "-m", "gatepost.server.probe"]
ENTRYPOINT ["gatepost"]
CMD ["serve"]
