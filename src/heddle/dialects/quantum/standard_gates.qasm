// The gates of stdgates.inc and qelib1.inc that are not built in, with the phases that Qiskit gives them.
gate U(theta, phi, lam) q { p(lam) q; ry(theta) q; p(phi) q; }
gate u(theta, phi, lam) q { U(theta, phi, lam) q; }
gate u3(theta, phi, lam) q { U(theta, phi, lam) q; }
gate u2(phi, lam) q { U(pi / 2, phi, lam) q; }
gate u1(lam) q { p(lam) q; }
gate phase(lam) q { p(lam) q; }
gate id q { }
gate CX c, q { cx c, q; }
gate cu(theta, phi, lam, gamma) c, q { p(gamma) c; ctrl @ U(theta, phi, lam) c, q; }
gate rzz(theta) a, b { cx a, b; rz(theta) b; cx a, b; }
gate rxx(theta) a, b { h a; h b; rzz(theta) a, b; h a; h b; }
gate rccx a, b, q { h q; t q; cx b, q; tdg q; cx a, q; t q; cx b, q; tdg q; h q; }
gate c3x a, b, c, q { ctrl(3) @ x a, b, c, q; }
gate c4x a, b, c, d, q { ctrl(4) @ x a, b, c, d, q; }
gate c3sqrtx a, b, c, q { ctrl(3) @ sx a, b, c, q; }
gate rc3x a, b, c, q { c3x a, b, c, q; ccz a, b, q; cs a, b; ctrl(2) @ sdg a, b, c; }
gate u0(time) q { }
