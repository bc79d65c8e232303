ARG BASE=docker.io/library/debian:bookworm-slim

# The build image holds the kit. It is made again only when kitpin or one of the two files changes.
FROM $BASE AS kit
RUN test -e /usr/include/stdio.h || { \
      apt-get update && apt-get install -y --no-install-recommends ca-certificates libc6-dev && \
      rm -r /var/lib/apt/lists/*; }
COPY tools/kitpin /usr/local/bin/
ENV KITPIN_HOME=/opt/kitpin
WORKDIR /src
COPY kitpin.toml kitpin.lock ./
ARG KITPIN_MIRROR
RUN KITPIN_NO_SYNC=1 kitpin install --locked --yes && rm -r /opt/kitpin/cache

# A dev container's user reads that store, and installs what it lacks into a store of their own.
FROM kit AS dev
RUN useradd --create-home --shell /bin/bash dev && \
    mkdir /etc/kitpin && echo 'shared-stores = ["/opt/kitpin"]' >/etc/kitpin/config.toml
ENV KITPIN_HOME=/home/dev/kitpin

FROM kit AS program
COPY . .
RUN kitpin run --install -- cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release && \
    kitpin run -- cmake --build build && \
    kitpin run -- cmake --install build --prefix /opt/app && \
    kitpin audit --portable /opt/app

# The run image holds the program and the libraries that it loads.
FROM $BASE
COPY --from=program /opt/app /opt/app
CMD ["/opt/app/bin/report"]
