# The default target is `plain`. The target `images` also draws figures as SVG, PNG and PDF.
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN pip install --no-cache-dir uv==0.14.0
ENV UV_PROJECT_ENVIRONMENT=/opt/unseen UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1 UV_PYTHON_DOWNLOADS=never
WORKDIR /src
# Dependencies first, so that a change to our code reuses their layer.
COPY pyproject.toml uv.lock ./
RUN uv sync --frozen --no-default-groups --extra dask --no-install-project
COPY README.md LICENSE ./
COPY app app
COPY templates templates
COPY static static
COPY docs docs
# The libraries' own test suites are a tenth of the image.
RUN uv sync --frozen --no-default-groups --extra dask --no-editable \
    && find /opt/unseen -type d -name tests -prune -exec rm -r {} +

FROM build AS build-images
RUN uv sync --frozen --no-default-groups --extra dask --extra images --no-editable

FROM ${BASE} AS common
RUN useradd --uid 10001 --no-create-home --home-dir /data unseen && install -d -m 700 -o unseen /data
# Inside a container the server listens on every address, so the host names it answers to are set here.
ENV PATH=/opt/unseen/bin:$PATH \
    UNSEEN_HOST=0.0.0.0 \
    UNSEEN_PORT=8000 \
    UNSEEN_ALLOWED_HOSTS=localhost \
    UNSEEN_DATA_DIR=/data
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', int(os.environ['UNSEEN_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
CMD ["unseen", "serve"]

FROM common AS images
# hadolint ignore=DL3008
RUN apt-get update && apt-get install -y --no-install-recommends chromium chromium-sandbox fonts-dejavu-core \
    && rm -r /var/lib/apt/lists/*
COPY --from=build-images /opt/unseen /opt/unseen
# The browser writes to its home.
ENV HOME=/tmp
USER 10001

FROM common AS plain
COPY --from=build /opt/unseen /opt/unseen
USER 10001
