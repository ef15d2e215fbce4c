import { EmulatedAzure } from "./emulatedAzure";
import { serve, type Listening } from "./http/server";

/** A local Azure: one stateful model of ARM, reached in-process or over HTTP. */
export class Emulator extends EmulatedAzure {
    /** Serves ARM's routes and the control API on 127.0.0.1. Port 0 takes a free one. */
    listen(port = 0): Promise<Listening> {
        return serve(this, this.gate, port);
    }
}
