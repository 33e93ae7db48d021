FROM python:3.11-slim

RUN useradd --create-home sigatlas && install -d -o sigatlas -m 700 /data
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source && rm -r /source

USER sigatlas
ENV SIGATLAS_HOME=/data NUMBA_CACHE_DIR=/data/cache/numba
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["sigatlas"]
CMD ["serve", "--host", "0.0.0.0"]
