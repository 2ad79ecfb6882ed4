// Calls to the service. Addresses are relative, so that a proxy may serve the page under any path.

// The key lives here alone: it is never stored, and never put in an address.
let key = "";

export class WrongKey extends Error {}

export function useKey(text) {
  // A header cannot hold other characters, and `fetch` would fail as it does when the service is down.
  if (!/^[!-~]+$/.test(text)) {
    throw new WrongKey("That is not this service's API key, which has only ASCII letters, digits and signs.");
  }
  key = text;
}

export async function call(path, options = {}) {
  const headers = key ? { Authorization: `Bearer ${key}` } : {};
  const response = await fetch(path, { ...options, headers }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The service does not answer. Check that it is running.");
  });
  if (response.ok) return response.json();
  if (response.status === 401) {
    throw new WrongKey(key ? "That is not this service's API key." : "This service needs its API key.");
  }
  // A proxy's own refusals are not JSON.
  const fault = await response.json().catch(() => ({}));
  throw new Error(fault.detail ?? `The service answered with status ${response.status}.`, { cause: fault });
}

// Gives a function that sends one frame and waits for its result. The connection lasts until `signal` aborts.
export async function openStream(signal) {
  signal.throwIfAborted();
  const address = new URL("v1/stream", location.href.split("#")[0]).href.replace(/^http/, "ws");
  const hex = Array.from(key, (character) => character.charCodeAt(0).toString(16)).join("");
  const socket = new WebSocket(address, key ? ["facepad", `key.${hex}`] : ["facepad"]);
  signal.addEventListener("abort", () => socket.close());

  let fault = null;
  let interrupt = null;
  socket.onclose = (event) => {
    fault = new Error(event.reason || "The connection to the service was lost.");
    interrupt(fault);
  };
  const next = (handler) =>
    new Promise((resolve, reject) => {
      socket[handler] = resolve;
      interrupt = reject;
    });

  await next("onopen").catch(async (error) => {
    // A browser does not tell why a handshake failed, but a plain request does.
    await call("v1/model", { signal });
    throw error;
  });
  return async (frame) => {
    if (fault) throw fault;
    // A socket that is closing takes nothing more, and its close event ends the wait below.
    if (socket.readyState === WebSocket.OPEN) socket.send(frame);
    return JSON.parse((await next("onmessage")).data);
  };
}
