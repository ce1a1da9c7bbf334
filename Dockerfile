FROM python:3.11-slim AS build
COPY requirements.txt .
RUN python -m venv /opt/venv \
    && /opt/venv/bin/pip install --no-cache-dir -r requirements.txt \
    && /opt/venv/bin/pip uninstall -y pip
WORKDIR /opt/venv/lib/python3.11/site-packages
RUN find pandas pyarrow scipy statsmodels -type d -name tests -prune -exec rm -r {} + \
    && find dash -name '*.map' -delete \
    && rm -rf plotly/labextension pyarrow/include

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home knotlab && install -d -o knotlab -m 700 /data
COPY --from=build /opt/venv /opt/venv
WORKDIR /app
COPY app.py deploy/gunicorn.conf.py ./
COPY knotlab knotlab
COPY models models
COPY data data
COPY components components
COPY assets assets

# Classroom limits: two workers serve a class in 2 GB. The allocators give large arrays back once they are freed.
ENV PATH=/opt/venv/bin:$PATH \
    HOST=0.0.0.0 \
    PORT=8050 \
    OPENBLAS_NUM_THREADS=1 \
    MALLOC_ARENA_MAX=2 \
    MALLOC_MMAP_THRESHOLD_=1500000 \
    MALLOC_TRIM_THRESHOLD_=16000000 \
    ARROW_DEFAULT_MEMORY_POOL=system \
    KNOTLAB_STORE=/data \
    KNOTLAB_CONTENT=/content \
    KNOTLAB_MAX_UPLOAD_MB=25 \
    KNOTLAB_MAX_UNPACKED_MB=200 \
    KNOTLAB_MAX_ROWS=250000 \
    KNOTLAB_MAX_CELLS=5000000 \
    KNOTLAB_MAX_TERMS=300 \
    KNOTLAB_MAX_BROWSER_MB=100 \
    KNOTLAB_MAX_NETWORK_MB=2500 \
    KNOTLAB_MAX_STORE_MB=5000 \
    KNOTLAB_MAX_CACHE_MB=280 \
    KNOTLAB_MAX_WORK_MB=480 \
    KNOTLAB_MAX_JOB_MB=360 \
    KNOTLAB_MAX_JOB_SECONDS=60
USER 10001
RUN ["python", "-c", "import app"]
VOLUME /data
EXPOSE 8050
HEALTHCHECK --interval=30s --timeout=5s --start-period=20s \
    CMD ["python", "-c", "import os, urllib.request as u; from knotlab.settings import SETTINGS as s; u.build_opener(u.ProxyHandler({})).open(f'http://127.0.0.1:{os.environ[\"PORT\"]}{s.prefix}health')"]
CMD ["gunicorn"]
