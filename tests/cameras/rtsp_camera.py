"""An H.264 camera on GStreamer's RTSP server. It runs in Debian's Python, which has the bindings.

Usage: PORT PASSWORD FOLDER WIDTH HEIGHT KEY_EVERY. It shows FOLDER's raw grey frames, 15 a second.
While FOLDER/stuck exists it repeats one. While FOLDER/clock does, the top rows spell the time.
"""

import itertools
import sys
import time
from pathlib import Path


def main():
    import gi

    gi.require_versions({"Gst": "1.0", "GstRtspServer": "1.0"})
    from gi.repository import GLib, Gst, GstRtspServer

    port, password, folder = sys.argv[1], sys.argv[2], Path(sys.argv[3])
    width, height, key_every = map(int, sys.argv[4:])
    frames = [file.read_bytes() for file in sorted(folder.glob("*.grey"))]
    turn = itertools.cycle(frames)

    def expose(source):
        frame = frames[0] if (folder / "stuck").exists() else next(turn)
        if (folder / "clock").exists():
            bits = f"{round(time.monotonic() * 1000) % 2**20:020b}"
            row = b"".join(bytes([255 * int(bit)]) * (width // 20) for bit in bits).ljust(
                width, b"\0"
            )
            frame = row * 16 + frame[16 * width :]
        return source.emit("push-buffer", Gst.Buffer.new_wrapped(frame)) == Gst.FlowReturn.OK

    def start(_, media):
        source, alive = media.get_element().get_by_name("sensor"), [True]
        media.connect("unprepared", lambda _: alive.clear())
        GLib.timeout_add(67, lambda: (expose(source), bool(alive))[1])

    Gst.init(None)
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(
        "( appsrc name=sensor is-live=true do-timestamp=true format=time "
        f"caps=video/x-raw,format=GRAY8,width={width},height={height},framerate=15/1 "
        "! videoconvert ! video/x-raw,format=I420 ! x264enc tune=zerolatency "
        f"speed-preset=ultrafast threads=1 key-int-max={key_every} bitrate=2000 "
        "! rtph264pay name=pay0 config-interval=-1 )"
    )
    factory.set_shared(True)
    factory.connect("media-configure", start)
    rights = "viewer, media.factory.access=(boolean)true, media.factory.construct=(boolean)true"
    factory.add_role_from_structure(Gst.Structure.new_from_string(rights))
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    login = GstRtspServer.RTSPAuth()
    login.add_basic(GstRtspServer.RTSPAuth.make_basic("admin", password), token)
    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    server.set_auth(login)
    server.get_mount_points().add_factory("/live", factory)
    server.attach(None)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main()
