"""OpenVINO, Triton and KServe, held to the same detections."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest
from google.protobuf import text_format

from linewatch import demo_frames
from linewatch.detect.finder import Finder
from linewatch.detect.finders import finder_for
from linewatch.detect.in_process import OpenVino
from linewatch.station import load_station
from linewatch.transport.failures import BadMessageError, OutageError, patiently
from linewatch.transport.inference import remote, triton_repository
from linewatch.transport.inference.backends import backends_for
from linewatch.transport.storage.catalogue import Catalogue, model_name
from linewatch_lab.books import dynet_training, scene
from tests.stack import samples
from tests.stack.local import servers as local
from tests.stack.local.processes import http_get, until
from tests.stack.local.stack import free_port

HULLS = load_station("hulls")
PICTURE = cv2.imread(str(samples.DEMO[1]), cv2.IMREAD_GRAYSCALE)
STRIP = np.zeros((1, 24, 160, 1), np.uint8)


@pytest.fixture(scope="module")
def addresses(servers):
    model = servers.service("model").start().wait()
    yield {"openvino": "", "triton": servers.address("triton"), "kserve": servers.address("model")}
    assert model.stop() == 0


def backends(servers, address):
    return backends_for(replace(servers.settings, inference=address))


def find(backend, image):
    return Finder(HULLS.settings.detect, backend(HULLS.detector), backend(HULLS.tracer)).find(image)


def assert_same(found, expected):
    assert found.labels == expected.labels
    np.testing.assert_allclose(found.boxes[:, :4], expected.boxes[:, :4], atol=0.5)


@pytest.mark.parametrize("kind", ["openvino", "triton", "kserve"])
def test_frames_of_any_size_give_the_same_objects(servers, addresses, kind):
    wide = np.full((2200, 4100), 40, np.uint8)
    wide[: PICTURE.shape[0], : PICTURE.shape[1]] = PICTURE
    images = [PICTURE, PICTURE[300:633, 200:701], PICTURE[:16, :17], np.zeros((64, 64), np.uint8)]
    backend = backends(servers, addresses[kind])
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda image: find(backend, image), images))
    assert len(found[0]) > 100
    for objects, image in zip(found, images, strict=True):
        assert_same(objects, find(OpenVino, image))
    # Past gRPC's default limit of 4 MiB, and KServe's of 8.
    assert backend(HULLS.detector).infer(wide[None, :2176, :4096, None].copy())["anchors"].size


@pytest.mark.parametrize("kind", ["triton", "kserve"])
def test_a_model_published_later_is_served_and_until_then_is_an_outage(servers, addresses, kind):
    import onnx

    model = onnx.load_model_from_string(HULLS.tracer)
    model.doc_string = kind
    station = replace(HULLS, tracer=model.SerializeToString())
    station = replace(station, settings=station.settings.model_copy(update={"name": kind}))
    backend = backends(servers, addresses[kind])(station.tracer)
    with pytest.raises(OutageError):
        backend.infer(STRIP)
    Catalogue(servers.store).publish(station)
    tries = iter(range(30))
    assert patiently(lambda: backend.infer(STRIP), lambda: next(tries, None) is None)["traces"].size


@pytest.mark.parametrize("kind", ["triton", "kserve"])
def test_an_input_that_the_model_refuses_is_no_outage(servers, addresses, kind):
    with pytest.raises(BadMessageError):
        backends(servers, addresses[kind])(HULLS.detector).infer(np.zeros((1, 64, 64, 3), np.uint8))


def test_requests_reach_an_address_added_later_and_avoid_a_dead_one(
    servers, addresses, monkeypatch
):
    ports, resolve = [servers.port("triton")], socket.getaddrinfo

    def name_server(host, port, *others, **options):
        wanted = [("127.0.0.1", each) for each in ports] if host == "pods" else [(host, port)]
        return [answer for address in wanted for answer in resolve(*address, *others, **options)]

    def counts():
        name = model_name(HULLS.tracer)
        stats = json.loads(
            http_get(f"http://{servers.address('triton-http')}/v2/models/{name}/stats")
        )
        kserve = servers.metric("model", "linewatch_frames_total")
        return np.array([stats["model_stats"][0]["inference_count"], kserve])

    def spread():
        before = counts()
        for _ in range(10):
            backend.infer(STRIP)
        return (counts() - before).tolist()

    monkeypatch.setattr(remote, "RESOLVE_EVERY_S", 0)
    monkeypatch.setattr(socket, "getaddrinfo", name_server)
    backend = backends(servers, "pods:8001")(HULLS.tracer)
    assert spread() == [11, 0]  # a server's first request is a blank one
    ports += [servers.port("model"), free_port()]
    assert spread() == [5, 6]


def test_triton_serves_the_gpu_configuration_and_ends_when_a_model_dies(servers, tmp_path):
    """With its batching and warm-up, but the Python backend and the CPU put in."""
    for onnx in (HULLS.detector, HULLS.tracer):
        name = model_name(onnx)
        triton_repository.write(tmp_path / "models", name, onnx, "cpu")
        config = triton_repository.configuration(name, onnx, "onnxruntime")
        config.backend, config.instance_group[0].kind = "python", "KIND_CPU"
        (tmp_path / "models" / name / "config.pbtxt").write_text(
            text_format.MessageToString(config)
        )
    port = free_port()
    triton = local.triton(tmp_path, tmp_path / "models", port, free_port()).start()
    images = [PICTURE[top : top + 256, 300:556] for top in (100, 300, 500)]
    try:
        triton.wait()
        backend = backends(servers, f"127.0.0.1:{port}")
        with ThreadPoolExecutor(3) as pool:
            found = list(pool.map(lambda image: find(backend, image), images))
        triton.running().children()[0].kill()
        until(lambda: not triton.running(), "Triton to end")
    finally:
        triton.stop()
    for objects, image in zip(found, images, strict=True):
        assert_same(objects, find(OpenVino, image))


@pytest.mark.parametrize("kind", ["triton", "kserve"])
def test_books_are_read_alike(servers, addresses, kind):
    books, image = load_station("books"), cv2.imread(str(demo_frames("books")[0]), 0)
    found, expected = (
        finder_for(books.settings.detect, run(books.detector), run(books.tracer)).find(image)
        for run in (backends(servers, addresses[kind]), OpenVino)
    )
    assert len(found) >= 20
    assert_same(found, expected)


@pytest.mark.parametrize("kind", ["triton", "kserve"])
def test_dynet_answers_alike(servers, addresses, kind):
    courses = dynet_training.courses(dynet_training.Recipe(), scene.random_frame)
    station, images = dynet_training.station_of(*courses), PICTURE[None, :416, :416, None].copy()
    Catalogue(servers.store).publish(
        replace(station, settings=station.settings.model_copy(update={"name": f"dynet-{kind}"}))
    )
    for model in (station.detector, station.tracer):
        infer, tries = (
            partial(backends(servers, addresses[kind])(model).infer, images),
            iter(range(30)),
        )
        answer = patiently(infer, lambda tries=tries: next(tries, None) is None)["boxes"]
        assert answer.size
        np.testing.assert_allclose(
            answer, OpenVino(model).infer(images)["boxes"], rtol=0.02, atol=0.5
        )
