# linewatch's services, with no torch. BASE is any image with glibc and Python 3.11 or later.
ARG BASE=docker.io/library/python:3.11-slim-bookworm

FROM ${BASE} AS build
RUN python3 -m venv /opt/linewatch/python
ENV PATH=/opt/linewatch/python/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY services services
COPY models/linewatch_lab models/linewatch_lab
# The link gives the shipped stations a path that does not depend on Python's version.
RUN pip install --constraint constraints.txt '.[kserve]' \
    && pip uninstall --yes pip \
    && ln -s "$(python -c 'from linewatch import stations; print(stations.FOLDER)')" /opt/linewatch/stations

FROM ${BASE}
LABEL org.opencontainers.image.title=linewatch org.opencontainers.image.licenses=AGPL-3.0-only
COPY --from=build /opt/linewatch /opt/linewatch
ENV PATH=/opt/linewatch/python/bin:$PATH HOME=/tmp PYTHONUNBUFFERED=1 PYTHONDONTWRITEBYTECODE=1
# A number, so that Kubernetes can tell that it is not root. Only /tmp needs to be writable.
USER 10001:10001
WORKDIR /tmp
EXPOSE 50051 9464 8080 5020
ENTRYPOINT ["linewatch"]
CMD ["--help"]
