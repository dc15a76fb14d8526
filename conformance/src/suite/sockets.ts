import { connect } from "node:net";
import { buffer } from "node:stream/consumers";
import type { PortAddress } from "@sandport/core";

const PYTHON_ECHO = `
import socketserver, sys
class Echo(socketserver.BaseRequestHandler):
    def handle(self):
        for data in iter(lambda: self.request.recv(65536), b''): self.request.sendall(data)
socketserver.TCPServer.request_queue_size = 128
socketserver.ThreadingTCPServer(('127.0.0.1', int(sys.argv[1])), Echo).serve_forever()`;
const NODE_ECHO =
  "net.createServer({allowHalfOpen:true},(s)=>s.on('error',()=>{}).pipe(s)).listen(process.argv[1],'127.0.0.1')";

/** A script that sends back all that each connection sends, and ends it when the client has. */
export const echoServer = (port: number): string => `
  if command -v python3 >/dev/null; then exec python3 -c "${PYTHON_ECHO}" ${port}; fi
  if command -v node >/dev/null; then exec node -e "${NODE_ECHO}" ${port}; fi
  if busybox nc --help >/dev/null 2>&1; then exec busybox nc -ll -p ${port} -e cat; fi
  echo "This case needs python3, node or busybox nc in the sandbox." >&2; exit 1`;

/** Sends the bytes and ends its side, and gives all that comes back until the server ends its own. */
export function exchange({ host, port }: PortAddress, bytes: Uint8Array | string): Promise<Buffer> {
  return buffer(connect({ host, port, allowHalfOpen: true }).end(bytes));
}
