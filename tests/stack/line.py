"""What the tests do to a running stack, and what they read from it."""

import json

from prometheus_client.parser import text_string_to_metric_families

from linewatch.station import load_station
from linewatch.transport.clients.submitting import Client, channel
from linewatch.transport.failures import patiently
from linewatch.transport.kafka import broker, following, topics
from linewatch.transport.storage.catalogue import Catalogue
from linewatch.transport.storage.store import Store
from linewatch.transport.v1 import inspection_pb2 as pb
from tests.stack import samples
from tests.stack.local.processes import http_get, until
from tests.stack.local.stack import Stack


class Line(Stack):
    def installation(self, folder, prefix, **settings):
        """Another installation on the same servers, with the shipped hulls station."""
        shared = {name: self.port(name) for name in ("kafka", "minio", "triton", "triton-http")}
        line = Line(folder, shared, self.overrides | {"prefix": prefix} | settings)
        line.keys = self.keys
        line.publish("hulls")
        return line

    @property
    def store(self):
        return Store(self.settings)

    def publish(self, name_or_file):
        station = load_station(name_or_file)
        Catalogue(self.store).publish(station)
        return station

    def publish_new(self, name, **sections):
        self.folder.mkdir(parents=True, exist_ok=True)
        return self.publish(samples.station_file(self.folder, name, **sections))

    def channel(self, service="capture"):
        return channel(self.address(service), self.settings)

    def client(self, service="capture"):
        return Client(self.channel(service), patience_s=140)

    def send(self, topic, value, headers=None):
        sender = broker.Sender(self.settings)
        sender.send(topic, "key", [value], headers or {})
        sender.close()

    def messages(self, topic):
        with following.reader(self.settings, topic, from_start=True) as reader:
            return list(following.to_the_end(reader))

    def results(self):
        return [*filter(None, map(following.json_object, self.messages(topics.RESULTS)))]

    def alarms(self):
        return [*filter(None, map(following.json_object, self.messages(topics.ALARMS)))]

    def dead_letters(self):
        return [pb.DeadLetter.FromString(m.value) for m in self.messages(topics.DEAD_LETTERS)]

    def result_of(self, frame_id, **wanted):
        def arrived():
            ours = (result for result in self.results() if result["id"] == frame_id)
            return next((result for result in ours if wanted.items() <= result.items()), None)

        return until(arrived, f"the result of {frame_id}")

    def waiting(self):
        def count():
            with broker.admin(self.settings) as admin, broker.consumer(self.settings) as reader:
                return topics.waiting(admin, reader, self.settings)

        tries = iter(range(20))
        return patiently(count, lambda: next(tries, None) is None)

    def settle(self, timeout_s=180):
        until(lambda: not any(self.waiting().values()), "the stages to finish", timeout_s)

    def probe(self, service, path):
        return http_get(f"http://{self.address(f'{service}-http')}/{path}")

    def metric(self, service, name, /, **labels):
        families = text_string_to_metric_families(self.probe(service, "metrics") or "")
        found = (s for family in families for s in family.samples if s.name == name)
        return sum(s.value for s in found if labels.items() <= s.labels.items())

    def log(self, service):
        lines = self.services[service].log.read_text().splitlines()
        return [json.loads(line) for line in lines if line.startswith("{")]

    def set_quota(self, size):
        """0 lifts it."""
        from minio.credentials import StaticProvider
        from minio.minioadmin import MinioAdmin

        keys = StaticProvider(*self.keys)
        admin = MinioAdmin(endpoint=self.address("minio"), credentials=keys, secure=False)
        admin.bucket_quota_set(self.settings.s3_bucket, size)


def frame(station="hulls", image=None, **others):
    image = samples.crop() if image is None else image
    return pb.Submission(image=image, station=station, **others)
