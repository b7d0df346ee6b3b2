# From the repository's root:
#   docker build --file deploy/Dockerfile --tag leeward:cpu .
#   docker build --file deploy/Dockerfile --tag leeward:cuda --build-arg VARIANT=cuda .
# Add --build-arg MPI=ON for the image of mpijob.yaml.

ARG VARIANT=cpu
ARG MPI=OFF
ARG BUILD_IMAGE=docker.io/library/debian:12-slim
ARG RUNTIME_IMAGE=docker.io/library/debian:12-slim
# Only its toolkit is used: to compile, and for cuFFT. The CUDA runtime is linked in statically.
ARG CUDA_IMAGE=docker.io/nvidia/cuda:13.0.0-devel-ubuntu24.04

FROM ${CUDA_IMAGE} AS toolkit

FROM ${BUILD_IMAGE} AS tools-cpu
ENV WITH_CUDA=OFF

FROM ${BUILD_IMAGE} AS tools-cuda
COPY --from=toolkit /usr/local/cuda/ /usr/local/cuda/
ENV WITH_CUDA=ON

FROM tools-${VARIANT} AS build
WORKDIR /src
COPY scripts/packages.sh scripts/
RUN bash -ec 'source scripts/packages.sh; install_packages "${BUILD_PACKAGES[@]}" dpkg-dev file'
COPY . .
ARG CMAKE_ARGS=
# The package leaves MPI's module out, so that goes beside it.
RUN cmake -B build -G Ninja -DLEEWARD_TESTS=OFF -DLEEWARD_CUDA=${WITH_CUDA} ${CMAKE_ARGS} \
 && cmake --build build --parallel "$(nproc)" --target leeward-server leeward-cli leeward_game \
 && cpack --config build/CPackConfig.cmake \
 && cp build/lib/libleeward_mpi.so build/packages/

FROM ${RUNTIME_IMAGE} AS runtime-cpu
ENV LEEWARD_DEVICE=cpu

# NVIDIA's container toolkit reads these, and mounts the host's driver.
FROM ${RUNTIME_IMAGE} AS runtime-cuda
ENV LEEWARD_DEVICE=cuda NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,utility
# GKE mounts the driver here instead, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# The ocean loads cuFFT, and that may load nvJitLink. Here they need no variable to be found.
RUN --mount=type=bind,from=tools-cuda,source=/usr/local/cuda,target=/toolkit \
    cp --no-dereference /toolkit/lib64/libcufft.so.* /toolkit/lib64/libnvJitLink.so.* /usr/lib/

FROM runtime-${VARIANT}
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends /packages/*.deb \
 && apt-get clean && rm -rf /var/lib/apt/lists/* \
 && groupadd --gid 10001 leeward \
 && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/leeward \
      --shell /usr/sbin/nologin leeward \
 && install -d -o leeward -g leeward /var/lib/leeward

# mpirun starts ranks over ssh, as user 10001. mpi-operator mounts one key for all of a job's pods.
ARG MPI
RUN --mount=type=bind,from=build,source=/src/build/packages,target=/packages \
    [ "$MPI" = ON ] || exit 0; \
    cp /packages/libleeward_mpi.so /usr/lib/ \
 && apt-get update -qq \
 && DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
      openmpi-bin openssh-client openssh-server \
 && apt-get clean && rm -rf /var/lib/apt/lists/* /etc/ssh/ssh_host_* \
 && usermod --shell /bin/sh leeward \
 && printf '%s\n' 'Port 2222' 'HostKey /etc/leeward/ssh/id_rsa' 'PidFile none' 'UsePAM no' \
      'AuthorizedKeysFile /etc/leeward/ssh/authorized_keys' 'AuthenticationMethods publickey' \
      'StrictModes no' 'DisableForwarding yes' >/etc/ssh/sshd_config \
 && printf '%s\n' 'Port 2222' 'IdentityFile /etc/leeward/ssh/id_rsa' 'BatchMode yes' \
      'StrictHostKeyChecking no' 'UserKnownHostsFile /dev/null' 'LogLevel ERROR' >/etc/ssh/ssh_config

# With these addresses, the server starts only once it has LEEWARD_KEYS or LEEWARD_INSECURE.
ENV LEEWARD_LISTEN=0.0.0.0:50051 \
    LEEWARD_METRICS=0.0.0.0:9464 \
    LEEWARD_WORLD=/usr/share/leeward/worlds/island.yaml \
    LEEWARD_STATE=/var/lib/leeward/state \
    LEEWARD_CACHE=/var/lib/leeward/cache \
    LEEWARD_LOG_FORMAT=json
USER 10001:10001
WORKDIR /var/lib/leeward
VOLUME /var/lib/leeward
EXPOSE 50051 9464
# The start period allows for a first bake.
HEALTHCHECK --interval=10s --timeout=5s --start-period=10m CMD ["leeward-server", "probe"]
ENTRYPOINT ["leeward-server"]
CMD ["serve"]
