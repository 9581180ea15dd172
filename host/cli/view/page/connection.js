// The WebSocket to the program. It is opened again when it breaks, since a tunnel may come back.

const RETRY_MILLISECONDS = 2000;

export class Connection {
  /** @type {WebSocket | null} */
  #socket = null;
  #onReply;
  #onLoss;

  /**
   * @param {(reply: Reply, files: Uint8Array<ArrayBuffer>) => void} onReply
   * @param {() => void} onLoss
   */
  constructor(onReply, onLoss) {
    this.#onReply = onReply;
    this.#onLoss = onLoss;
  }

  open() {
    const socket = new WebSocket(new URL("socket", location.href.replace(/^http/, "ws")));
    socket.binaryType = "arraybuffer";
    socket.onmessage = ({ data }) => {
      if (typeof data === "string") {
        this.#onReply(JSON.parse(data), new Uint8Array());
        return;
      }
      const bytes = new Uint8Array(/** @type {ArrayBuffer} */ (data));
      const end = bytes.indexOf("\n".charCodeAt(0));
      const header = new TextDecoder().decode(bytes.subarray(0, end));
      this.#onReply(JSON.parse(header), bytes.subarray(end + 1));
    };
    socket.onclose = () => {
      if (this.#socket === socket) {
        this.#onLoss();
        setTimeout(() => this.open(), RETRY_MILLISECONDS);
      }
    };
    this.#socket = socket;
  }

  /** Closes it until it is next opened. */
  close() {
    this.#socket?.close();
    this.#socket = null;
  }

  /** @param {PageRequest} request */
  send(request) {
    if (this.#socket?.readyState === WebSocket.OPEN) {
      this.#socket.send(JSON.stringify(request));
    }
  }
}
