# From the repository's root: docker build -f config/Dockerfile -t scrubjay .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/scrubjay && /opt/scrubjay/bin/pip install --no-cache-dir /source

FROM python:3.11-slim
COPY --from=build /opt/scrubjay /opt/scrubjay
RUN useradd --uid 1000 --home-dir /data --create-home scrubjay
USER 1000
WORKDIR /data
ENV PATH=/opt/scrubjay/bin:$PATH \
    SCRUBJAY_HOME=/data/home \
    HF_HOME=/data/models \
    SCRUBJAY_METRICS__PORT=9420
# The home and the embedding model.
VOLUME /data
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['SCRUBJAY_METRICS__PORT']), timeout=5); c.request('GET', '/health'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["scrubjay"]
CMD ["run"]
