/** @file
 * All of weft-http: servers, clients, proxies and WebSocket.
 * Link with `pkg-config --libs weft-http`.
 */
#pragma once

#include <weft/http/client.h>
#include <weft/http/exchange.h>
#include <weft/http/proxy.h>
#include <weft/http/server.h>
#include <weft/http/websocket.h>
